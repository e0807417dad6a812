package faults

// linuxFaults need what only Linux lets a test have: a small disk, a limit on another process, and a packet filter.
var linuxFaults = []fault{
	{"full-database-disk", (*rig).fillDatabaseDisk},
	{"full-spool-disk", (*rig).fillSpoolDisk},
	{"over-budget", (*rig).goOverBudget},
	{"out-of-memory", (*rig).runOutOfMemory},
	{"network-partition", (*rig).partition},
}
