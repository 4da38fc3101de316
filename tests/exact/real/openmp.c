// Counts primes on an OpenMP pool, several times over.
#include <stdio.h>

int main(void) {
    for (int limit = 10000; limit <= 100000; limit += 10000) {
        int primes = 0;
#pragma omp parallel for num_threads(4) schedule(dynamic, 100) reduction(+ : primes)
        for (int number = 2; number < limit; ++number) {
            int divisor = 2;
            while (divisor * divisor <= number && number % divisor != 0) ++divisor;
            primes += divisor * divisor > number;
        }
        printf("%d\n", primes);
    }
}
