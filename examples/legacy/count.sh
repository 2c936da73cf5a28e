# Counts the warnings and errors in a log on stdin.
egrep -c 'warning|error'
