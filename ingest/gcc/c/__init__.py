"""What a port says in C: its -mtune names, issue rates, hooks and bypass guards."""
