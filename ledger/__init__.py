"""What happened: the hash-chained events and the content store. Knows nothing of rings."""
