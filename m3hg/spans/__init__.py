"""Which words caused the emotion: our span head, and ECSP as published."""
