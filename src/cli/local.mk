# The samesum command.
