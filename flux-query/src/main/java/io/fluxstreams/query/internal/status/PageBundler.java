package io.fluxstreams.query.internal.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Puts a page's style sheets and modules into the page, so that it is one answer and its policy need allow nothing by
 * address. Addresses are those of the class path. A module may only import by name, on one line and without cycles, and
 * export constants, functions and classes where it declares them.
 */
final class PageBundler {
    private static final Pattern STYLE = Pattern.compile("<link rel=\"stylesheet\" href=\"([^\"]+)\">");
    private static final Pattern SCRIPT = Pattern.compile("<script type=\"module\" src=\"([^\"]+)\"></script>");
    private static final Pattern IMPORT = Pattern.compile("(?m)^import (\\{[\\w$, ]+\\}) from \"([^\"]+)\";");
    private static final Pattern EXPORT =
            Pattern.compile("(?m)^export ((?:const|class|function|async function) ([\\w$]+))");

    private final Map<URI, String> variables = new HashMap<>();
    private final StringBuilder script = new StringBuilder();

    private PageBundler() {}

    /** Returns null if the page is not on the class path. */
    static @Nullable String bundle(String path) {
        String page = read(path);
        if (page == null) {
            return null;
        }
        URI base = URI.create(path);
        String styled = replace(STYLE, page, link -> "<style>" + require(base.resolve(link.group(1))) + "</style>");
        return replace(SCRIPT, styled, element -> {
            PageBundler bundler = new PageBundler();
            bundler.add(base.resolve(element.group(1)));
            return "<script type=\"module\">" + bundler.script + "</script>";
        });
    }

    static @Nullable String read(String path) {
        try (InputStream in = PageBundler.class.getResourceAsStream(path)) {
            return in == null ? null : new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Appends a module once, after those that it imports, and returns the variable that holds its exports. */
    private String add(URI module) {
        String known = variables.get(module);
        if (known != null) {
            return known;
        }
        String source = replace(
                IMPORT,
                require(module),
                found -> "const " + found.group(1) + " = " + add(module.resolve(found.group(2))) + ";");
        String exports =
                EXPORT.matcher(source).results().map(found -> found.group(2)).collect(Collectors.joining(", "));
        String variable = "module$" + variables.size();
        variables.put(module, variable);
        script.append("const " + variable + " = (() => {\n")
                .append(EXPORT.matcher(source).replaceAll("$1"))
                .append("return {" + exports + "};\n})();\n");
        return variable;
    }

    private static String require(URI file) {
        return requireNonNull(read(file.getPath()), () -> file + " is not on the class path");
    }

    private static String replace(Pattern pattern, String text, Function<MatchResult, String> replacement) {
        return pattern.matcher(text).replaceAll(found -> Matcher.quoteReplacement(replacement.apply(found)));
    }
}
