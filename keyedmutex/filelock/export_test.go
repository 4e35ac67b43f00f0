package filelock

var CheckSystem = checkSystem
