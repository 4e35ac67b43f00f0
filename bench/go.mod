module github.com/cloudmut/cloudmut/bench

go 1.26.0

require github.com/cloudmut/cloudmut v0.0.0-00010101000000-000000000000

require (
	github.com/avast/retry-go/v4 v4.7.0 // indirect
	github.com/failsafe-go/failsafe-go v0.9.8 // indirect
	github.com/hashicorp/terraform-plugin-sdk/v2 v2.41.1 // indirect
	github.com/moby/locker v1.0.1 // indirect
	k8s.io/utils v0.0.0-20261203222508-229abab9d2c4 // indirect
)

replace github.com/cloudmut/cloudmut => ..
