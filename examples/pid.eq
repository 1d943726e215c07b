satlin 1
# A PID controller. Its integrator is clamped, so that it does not wind up.
input e
integral' = clamp(integral + 0.01*e, -1, 1)
last' = e
u' = clamp(2*e + integral + 0.5*(e - last), -1, 1)
output u
