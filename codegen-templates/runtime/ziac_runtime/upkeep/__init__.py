"""What an operator does to a whole worker: pause it, back it up, erase a customer."""
