# Greets someone by name.
name=`echo "$1" | tr a-z A-Z`
echo hello $name
