"""Finding the words in a brief that tell its reader what to conclude."""
