"""One job's life: its folder, its warden and its deadlines. Knows nothing of rings."""
