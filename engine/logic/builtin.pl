% Foveal theory, format 1.
% The learner wrote these rules. To write them again: python -m foveal.engine.logic.rebuild

triangle(A) :- sides(A, 3).
quadrilateral(A) :- sides(A, 4).
pentagon(A) :- sides(A, 5).
hexagon(A) :- sides(A, 6).
octagon(A) :- sides(A, 8).
regular(A) :- irregularity(A, X), X =< 0.066.
right_triangle(A) :- triangle(A), angle(A, X), near(X, 90, 4.5).
rectangle(A) :- quadrilateral(A), angle_deviation(A, X), X =< 4.5.
square(A) :- quadrilateral(A), regular(A).
circle(A) :- is_ellipse(A), proportion(A, X), X =< 1.14.
