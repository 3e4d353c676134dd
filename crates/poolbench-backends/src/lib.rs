//! What a poolbench connection talks to: null, simulated and real databases, and the fault proxy.
