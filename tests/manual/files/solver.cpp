// The plain program that the page on profiles compiles.
int main() {
    volatile double sum = 0;
    for (int term = 0; term < 100'000; ++term) sum = sum + 0.5;
}
