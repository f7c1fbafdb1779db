"""Running a figure script, and measuring what it draws. Only its process imports matplotlib."""
