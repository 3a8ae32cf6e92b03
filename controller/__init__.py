"""What happens next: locking, planning, sealing and auditing rings."""
