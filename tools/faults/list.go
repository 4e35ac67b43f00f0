package main

import "slices"

var faults = slices.Concat(lockFaults, storeLockFaults, classifyFaults, vendorFaults, changeFaults, throttleFaults, azureFaults, googleFaults, readFaults)
