function counts = poisson_counts(expected, n)
%POISSON_COUNTS N Poisson numbers, as the arrivals within a time, without a toolbox.
counts = zeros(n, 1);
elapsed = -log(rand(n, 1));
waiting = find(elapsed < expected);
while ~isempty(waiting)
    counts(waiting) = counts(waiting) + 1;
    elapsed(waiting) = elapsed(waiting) - log(rand(numel(waiting), 1));
    waiting = waiting(elapsed(waiting) < expected);
end
end
