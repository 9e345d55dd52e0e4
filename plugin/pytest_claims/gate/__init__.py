"""Whether a post may go out, and the commands that start and update its claims."""
