function trait = study_trait()
%STUDY_TRAIT A made-up trait of 2,000 people, on which markers 42 and 137 act.
people = 2000;
trait = 0.5 * study_genotype(42, people) - 0.4 * study_genotype(137, people) + 4 * study_noise(0, (1:people)');
end
