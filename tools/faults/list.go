package main

import "slices"

var faults = slices.Concat(lockFaults, storeLockFaults, classifyFaults, vendorFaults, changeFaults, throttleFaults, interceptFaults, azureFaults, googleFaults, readFaults)
