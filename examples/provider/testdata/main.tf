terraform {
  required_providers {
    kusto = { source = "example.invalid/cloudmut/kusto" }
  }
}

variable "endpoint" {}
variable "lock_dir" { default = null }
variable "content" { default = ".create-merge table Events (At: datetime)" }
variable "sales" { default = 5 }
variable "logs" { default = 5 }

locals {
  kusto = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/rg/providers/Microsoft.Kusto"
}

provider "kusto" {
  alias    = "sales"
  endpoint = var.endpoint
  lock_dir = var.lock_dir
}

provider "kusto" {
  alias    = "logs"
  endpoint = var.endpoint
  lock_dir = var.lock_dir
}

resource "kusto_script" "sales" {
  provider    = kusto.sales
  count       = var.sales
  database_id = "${local.kusto}/clusters/shared/databases/sales${count.index}"
  name        = "init"
  content     = var.content
}

# The same cluster, spelled as the service returns it.
resource "kusto_script" "logs" {
  provider    = kusto.logs
  count       = var.logs
  database_id = "${local.kusto}/Clusters/Shared/Databases/logs${count.index}"
  name        = "init"
  content     = var.content
}
