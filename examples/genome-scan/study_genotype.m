function genotype = study_genotype(marker, people)
%STUDY_GENOTYPE Made-up copies (0, 1 or 2) of one marker's rarer allele.
%   It stands in for a data file, so every part must see the same values. They
%   come from arithmetic on the marker's number, not from the random stream.
frequency = 0.1 + 0.4 * study_noise(marker, 0);
person = (1:people)';
genotype = (study_noise(marker, 2 * person) < frequency) + (study_noise(marker, 2 * person + 1) < frequency);
end
