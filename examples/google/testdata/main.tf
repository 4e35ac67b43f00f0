terraform {
  required_providers {
    google = { source = "example.invalid/hashicorp/google" }
  }
}

variable "sales_endpoint" {}
variable "logs_endpoint" {}

# How many of them each alias makes.
variable "peerings" { default = 0 }
variable "nats" { default = 0 }

# The provider locks the network and the router, but each alias is a process with its own locks.
provider "google" {
  alias                   = "sales"
  project                 = "p"
  region                  = "r"
  access_token            = "fake"
  compute_custom_endpoint = "${var.sales_endpoint}/compute/v1/"
}

provider "google" {
  alias                   = "logs"
  project                 = "p"
  region                  = "r"
  access_token            = "fake"
  compute_custom_endpoint = "${var.logs_endpoint}/compute/v1/"
}

resource "google_compute_network_peering" "sales" {
  provider     = google.sales
  count        = var.peerings
  name         = "sales${count.index}"
  network      = "projects/p/global/networks/hub"
  peer_network = "projects/p/global/networks/sales${count.index}"
}

resource "google_compute_network_peering" "logs" {
  provider     = google.logs
  count        = var.peerings
  name         = "logs${count.index}"
  network      = "projects/p/global/networks/hub"
  peer_network = "projects/p/global/networks/logs${count.index}"
}

resource "google_compute_router_nat" "sales" {
  provider                           = google.sales
  count                              = var.nats
  name                               = "sales${count.index}"
  router                             = "edge"
  nat_ip_allocate_option             = "AUTO_ONLY"
  source_subnetwork_ip_ranges_to_nat = "LIST_OF_SUBNETWORKS"
  subnetwork {
    name                    = "projects/p/regions/r/subnetworks/sales${count.index}"
    source_ip_ranges_to_nat = ["ALL_IP_RANGES"]
  }
}

resource "google_compute_router_nat" "logs" {
  provider                           = google.logs
  count                              = var.nats
  name                               = "logs${count.index}"
  router                             = "edge"
  nat_ip_allocate_option             = "AUTO_ONLY"
  source_subnetwork_ip_ranges_to_nat = "LIST_OF_SUBNETWORKS"
  subnetwork {
    name                    = "projects/p/regions/r/subnetworks/logs${count.index}"
    source_ip_ranges_to_nat = ["ALL_IP_RANGES"]
  }
}
