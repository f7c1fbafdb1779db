"""What every protocol runs on: asking seats, executing steps, sealing and verifying."""
