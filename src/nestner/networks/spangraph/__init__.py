"""The span-prototype graph. Equation numbers are those of its paper."""
