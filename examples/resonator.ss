# A damped resonator, as state-space matrices. Its poles are at 0.6 +- 0.5i.
A
0.6 -0.5
0.5  0.6
B
0.25
0
C
0 1
