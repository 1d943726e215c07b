# The Collatz map as a 2-tag system. A word of n letters a becomes one of n/2 if n is even,
# and one of (3n + 1)/2 if it is odd. The run ends when a single a is left.
a -> bc
b -> a
c -> aaa
input: aaa
