function [best_marker, best_score, scores] = scan_part(part, markers)
%SCAN_PART Test one part of a synthetic genome for association with a trait.
%   Each of the part's MARKERS gets a chi-squared score, with one degree of
%   freedom, from its correlation with the trait.
trait = study_trait();
first = (part - 1) * markers;
scores = zeros(markers, 1);
centred = trait - mean(trait);
for k = 1:markers
    genotype = study_genotype(first + k, numel(trait));
    genotype = genotype - mean(genotype);
    scores(k) = numel(trait) * (genotype' * centred)^2 / ((genotype' * genotype) * (centred' * centred));
end
[best_score, best] = max(scores);
best_marker = first + best;
end
