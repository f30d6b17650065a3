package io.fluxstreams.architecture;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every link in the manual leads to a file and a heading that exist, and the README leads to every page. */
class LinksTest {
    private static final Path ROOT = Path.of("../..");
    private static final Pattern CODE = Pattern.compile("^ *```.*?^ *```", Pattern.DOTALL | Pattern.MULTILINE);
    private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#\\s]*)(?:#([^)\\s]+))?\\)");
    private static final Pattern HEADING = Pattern.compile("^#+ (.+)$", Pattern.MULTILINE);

    @Test
    void noLinkIsBroken() throws IOException {
        List<String> broken = new ArrayList<>();
        for (Path directory : List.of(ROOT, ROOT.resolve("docs"))) {
            for (Path page : pagesIn(directory)) {
                broken.addAll(brokenLinks(page));
            }
        }
        assertThat(broken).isEmpty();
    }

    @Test
    void theReadmeLinksToEveryPage() throws IOException {
        String readme = Files.readString(ROOT.resolve("README.md"));
        assertThat(pagesIn(ROOT.resolve("docs")))
                .isNotEmpty()
                .filteredOn(page -> !readme.contains("(docs/" + page.getFileName() + ")"))
                .isEmpty();
    }

    @Test
    void aMissingFileOrHeadingIsFound(@TempDir Path directory) throws IOException {
        Path page = Files.writeString(directory.resolve("a.md"), """
                # Why `T` isn't moving?
                [a](#why-t-isnt-moving) [b](a.md#why) [c](b.md)
                ```sh
                # why
                ```
                """);
        assertThat(brokenLinks(page)).containsExactly("a.md: ](a.md#why)", "a.md: ](b.md)");
    }

    private static List<String> brokenLinks(Path page) throws IOException {
        List<String> broken = new ArrayList<>();
        for (var link : LINK.matcher(prose(page)).results().toList()) {
            Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
            if (!Files.exists(target)
                    || (link.group(2) != null && !anchors(target).contains(link.group(2)))) {
                broken.add(page.getFileName() + ": " + link.group());
            }
        }
        return broken;
    }

    /** The anchors that GitHub gives a page's headings. */
    private static List<String> anchors(Path page) throws IOException {
        return HEADING.matcher(prose(page))
                .results()
                .map(heading -> heading.group(1)
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }

    private static String prose(Path page) throws IOException {
        return CODE.matcher(Files.readString(page)).replaceAll("");
    }

    private static List<Path> pagesIn(Path directory) throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.filter(file -> file.toString().endsWith(".md"))
                    .sorted()
                    .toList();
        }
    }
}
