// MaxEnt on ragged tableaux, with HalfNormal(10) weights.
data {
  int<lower=1> T, N, K;
  array[T + 1] int offsets;
  matrix[N, K] violations;
  vector[N] counts;
  vector[T] totals;
}
parameters {
  vector<lower=0>[K] weight;
}
model {
  vector[N] harmony = violations * -weight;
  vector[T] normaliser;
  for (t in 1:T) {
    normaliser[t] = log_sum_exp(harmony[offsets[t] + 1:offsets[t + 1]]);
  }
  weight ~ normal(0, 10);
  target += dot_product(counts, harmony) - dot_product(totals, normaliser);
}
