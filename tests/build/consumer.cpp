// A user's C++ program, built against the installed copy. It prints 42.
#include <iostream>
#include <samesum.h>
#include <vector>

int main()
{
    const std::vector<double> x{1e300, 21, -1e300};
    double sum = 0;
    const samesum_view terms = samesum_vector(x.data(), SAMESUM_F64, SAMESUM_HOST, 3, 1);
    const samesum_view result = samesum_scalar(&sum, SAMESUM_F64, SAMESUM_HOST);
    samesum_options options{};
    options.size = sizeof options;
    if (samesum_reduce(nullptr, SAMESUM_SUM, &terms, nullptr, &result, &options))
        return 1;
    std::cout << sum + samesum_dsum(3, x.data(), 1) << '\n';
}
