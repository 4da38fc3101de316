// A benchmark of one tight loop: a matrix multiply that stays in the cache.
#include <cstddef>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

namespace {

using Matrix = std::vector<double>;

[[gnu::noinline]] void multiply_add(const Matrix& left, const Matrix& right, Matrix& product,
                                    std::size_t order) {
    for (std::size_t row = 0; row < order; ++row) {
        for (std::size_t inner = 0; inner < order; ++inner) {
            const double factor = left[row * order + inner];
            for (std::size_t column = 0; column < order; ++column) {
                product[row * order + column] += factor * right[inner * order + column];
            }
        }
    }
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) {
        std::cerr << "usage: matmul ORDER ROUNDS\n";
        return 2;
    }
    const std::size_t order = std::stoul(argv[1]);
    Matrix left(order * order);
    Matrix right(order * order);
    Matrix product(order * order);
    for (std::size_t index = 0; index < left.size(); ++index) {
        left[index] = static_cast<double>(index % 7);
        right[index] = static_cast<double>(index % 5);
    }
    for (auto rounds = std::stoul(argv[2]); rounds > 0; --rounds) {
        multiply_add(left, right, product, order);
    }
    std::cout << std::fixed << std::accumulate(product.begin(), product.end(), 0.0) << '\n';
}
