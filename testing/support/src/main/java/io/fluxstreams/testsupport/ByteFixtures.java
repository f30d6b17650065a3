package io.fluxstreams.testsupport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.DynamicTest;

/** Examples of formats, to be read as each release wrote them. A line of the file is a name and bytes in hexadecimal. */
public final class ByteFixtures {
    private static final String FILE = "bytes.txt";
    private static final HexFormat HEX = HexFormat.of();

    private record Example(byte[] bytes, Consumer<byte[]> check) {}

    private final Map<String, Example> examples = new LinkedHashMap<>();

    /** Adds an example as this code writes it, with the check that any release's bytes must pass. */
    public void add(String name, byte[] bytes, Consumer<byte[]> check) {
        examples.put(name, new Example(bytes, check));
    }

    /** Adds one that must also go on being written the same, since keys are compared by their bytes. */
    public void addKey(String name, byte[] bytes, Consumer<byte[]> check) {
        add(name, bytes, check.andThen(stored -> assertEquals(HEX.formatHex(stored), HEX.formatHex(bytes))));
    }

    /** A test for each example of each release. Writes a release's file first, if that is asked for. */
    public List<DynamicTest> tests() throws IOException {
        if (System.getProperty(ReleaseFixtures.PROPERTY) != null) {
            ReleaseFixtures.write(
                    FILE,
                    examples.entrySet().stream()
                            .map(each -> each.getKey() + " "
                                    + HEX.formatHex(each.getValue().bytes()))
                            .toList());
        }
        List<DynamicTest> tests = new ArrayList<>();
        Map<String, Example> unstored = new LinkedHashMap<>(examples);
        for (Path release : ReleaseFixtures.having(FILE)) {
            for (String line : Files.readAllLines(release.resolve(FILE))) {
                String name = line.substring(0, line.lastIndexOf(' '));
                byte[] bytes = HEX.parseHex(line.substring(name.length() + 1));
                Example example = examples.get(name);
                if (example == null) {
                    throw new AssertionError("Nothing reads '" + name + "' of " + release);
                }
                unstored.remove(name);
                tests.add(dynamicTest(
                        release.getFileName() + " " + name,
                        () -> example.check().accept(bytes)));
            }
        }
        assertEquals(List.of(), List.copyOf(unstored.keySet()), "Examples that no release has a fixture of");
        return tests;
    }
}
