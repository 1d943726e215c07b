# Negates a two's complement number: 0110 becomes 1010.
input: '0110'
blank: ' '
start state: find end
table:
  find end:
    [0, 1]: R
    ' ': {L: keep}
  # The low bits stay, up to and including the first 1.
  keep:
    0: L
    1: {L: flip}
    ' ': {R: done}
  flip:
    0: {write: 1, L}
    1: {write: 0, L}
    ' ': {R: done}
  done:
