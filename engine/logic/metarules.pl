% The forms of rule that `foveal learn` tries. A capital in a predicate's place stands for any predicate,
% and #C for a constant. The last goals of each are invented predicates, which may be left out.

% Some shape, with more to be said of it and of the picture.
P :- shape(A), R(A), S.

% A shape's own properties.
P(A) :- Q(A), R(A).
P(A) :- Q(A, #C), R(A).
P(A) :- \+ Q(A), R(A).
P(A) :- \+ Q(A, #C), R(A).
P(A) :- Q(A, X), X =< #C, R(A).
P(A) :- Q(A, X), X >= #C, R(A).
P(A) :- angle(A, X), near(X, #C, #D), R(A).
P(A) :- Q(A, X), near(X, #C, #D), R(A).
P(A) :- Q(A, #C, X), X =< #D, R(A).

% Another shape, with more to be said of the pair, of the other and of the first.
P(A) :- Q(A, B), R(A, B), S(B), T(A).
P(A, B) :- Q(A, B), R(A, B).
P(A, B) :- \+ Q(A, B), R(A, B).
P(A) :- \+ Q(A, _), R(A).
P(A) :- aggregate_all(count, Q(A, _), #N), R(A).
P(A) :- aggregate_all(count, Q(A, _), N), N >= #C, R(A).

% The whole picture: none, all and how many.
P :- Q, S.
P :- \+ Q(_), S.
P :- \+ Q(_, #C), S.
P :- forall(shape(A), Q(A)), S.
P :- forall(shape(A), Q(A, #C)), S.
P :- forall(shape(A), Q(A, _)), S.
P :- aggregate_all(count, Q(_), #N), S.
P :- aggregate_all(count, Q(_, #C), #N), S.
P :- aggregate_all(count, (Q(A, #C), R(A)), #N), S.
P :- aggregate_all(count, (Q(A, #C), R(A, #D)), #N), S.
P :- aggregate_all(count, Q(_), N), N >= #C, S.
P :- aggregate_all(count, Q(_), N), N =< #C, S.
P :- aggregate_all(count, Q(_, #C), N), N >= #D, S.
P :- aggregate_all(count, Q(_, #C), N), N =< #D, S.
