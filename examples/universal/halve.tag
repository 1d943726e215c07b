# Halves a row of a's: each pair becomes one b, until the H at its end comes to the front.
a -> b
b -> b
input: aaaaaaH
