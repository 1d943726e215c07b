# Adds two binary numbers, by counting the second down and the first up: 101+11 becomes 1000.
input: '101+11'
blank: ' '
start state: to end
table:
  to end:
    [0, 1, +]: R
    ' ': {L: down}
  down:
    0: {write: 1, L}
    1: {write: 0, L: to plus}
    +: {write: ' ', R: erase}
  to plus:
    [0, 1]: L
    +: {L: up}
  up:
    1: {write: 0, L}
    [0, ' ']: {write: 1, R: to end}
  # The second number was 0, and borrowing has left it all 1s.
  erase:
    1: {write: ' ', R}
    ' ': {L: back}
  back:
    ' ': L
    [0, 1]: {L: rewind}
  rewind:
    [0, 1]: L
    ' ': {R: done}
  done:
