# Prints each word of a sentence on a line of its own.
words=`echo "$1" | tr -d ,.`
for word in $words; do echo "$word"; done
