"""Operations against a team's server: what a client does before and after a call, and what the server adds."""
