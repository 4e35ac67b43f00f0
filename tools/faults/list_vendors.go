package main

var vendorFaults = []fault{
	{"Alibaba's unknown key is a missing resource", "./classify", "classify/internal/vendors/alibaba.go", `"^ invalid access key id", `, ""},
	{"a 404 to a create at OCI is NotFound", "./classify", "classify/internal/vendors/oci.go", "OrDenied: true", "OrDenied: false"},
	{"a 404 to an unnamed call at OCI is NotFound", "./classify", "classify/internal/vendors/oci.go", "f.Operation = UnnamedCall", `f.Operation = ""`},
	{"a mistake under gRPC's Internal is retried", "./classify", "classify/internal/vendors/grpc.go", "{catchAll, ", "{suggests(kind.Transient), "},
	{"Keystone's 404 is about the resource", "./classify", "classify/internal/vendors/gophercloud.go", `"/auth/tokens"`, `"/none"`},
	{"Hetzner's lock for support is retried", "./classify", "classify/internal/vendors/hetzner.go", "json_error protected resource_locked", "json_error protected"},
	{"an update of a Kubernetes quota is sent again", "./classify", "classify/internal/vendors/kubernetes.go", "NotOnUpdate: true", "NotOnUpdate: false"},
	{"Vault's every 500 is retried", "./classify", "classify/internal/vendors/vault.go", "{Open: OnCatchAll}", "catchAll"},
	{"OCI's standing advice is read as its message", "./classify", "classify/internal/text/formats.go", "m.Role == vendors.Detail && r.Words[i].At", "false && r.Words[i].At"},
	{"a name in parentheses is read as a code", "./classify", "classify/internal/text/formats.go", "!w.Name || m.end != w.End()+1", "true"},
}
