val: images/val
names: ["enemy", "health", "weapon", "supply", "door", "switch", "sign"]
