"""What an arena keeps: its data folder, its database and its log."""
