function hits = merge_scan(results)
%MERGE_SCAN Join the parts, and write the markers that pass a Bonferroni test.
scores = vertcat(results.scores);
p = erfc(sqrt(scores / 2));
hits = find(p < 0.001 / numel(p));
file = fopen('hits.csv', 'w');
fprintf(file, 'marker,p\n');
fprintf(file, '%d,%.3g\n', [hits, p(hits)]');
fclose(file);
end
