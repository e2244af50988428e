function [survival, mean_lesions] = dose_response(dose, cells)
%DOSE_RESPONSE The part of a dish of cells that survives DOSE grays.
%   A track kills a cell outright, or leaves a lesion that is lethal if it
%   pairs with another before it is repaired. At low doses this gives the
%   linear-quadratic curve exp(-0.2 D - 0.032 D^2). The rates are illustrative.
lethal_per_gray = 0.2;
lesions_per_gray = 8;
chance_of_pairing = 0.001;

lethal = poisson_counts(lethal_per_gray * dose, cells);
lesions = poisson_counts(lesions_per_gray * dose, cells);
pairs = lesions .* (lesions - 1) / 2;
alive = lethal == 0 & rand(cells, 1) < (1 - chance_of_pairing) .^ pairs;
survival = mean(alive);
mean_lesions = mean(lesions);
end
