// Makes HotSpot compile a loop, and patch it when a second class and a null turn up.
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

public class Hot {
    static long repeat(LongUnaryOperator step, long value) {
        for (int round = 0; round < 20_000; ++round) value = step.applyAsLong(value) % 1_000_003;
        return value;
    }

    static long total(LongUnaryOperator step) {
        return LongStream.range(0, 500).parallel().map(start -> repeat(step, start)).sum();
    }

    public static void main(String[] arguments) {
        System.out.println(total(value -> value * 31 + 7));
        System.out.println(total(value -> value * value + 1));
        System.gc();
        try {
            total(null);
        } catch (NullPointerException expected) {
            System.out.println("caught");
        }
    }
}
