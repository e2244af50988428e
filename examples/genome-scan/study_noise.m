function value = study_noise(a, b)
%STUDY_NOISE A fixed number from 0 to 1 for each pair of whole numbers.
prime = 67108859; % Its square is still exact in a double.
value = mod(a * 48271 + b * 16807 + 1, prime);
for pass = 1:3
    value = mod(value .* value + a + pass, prime);
end
value = value / prime;
end
