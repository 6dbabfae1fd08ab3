"""What every stage leans on: array types, compilation, parallel work and checks."""
