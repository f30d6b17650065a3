package io.fluxstreams.query;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.abort;

import io.fluxstreams.query.internal.http.Json;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The installed Chromium, headless, driven through chromedriver's WebDriver calls on loopback. */
final class Chromium implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(90);

    private static final Pattern STARTED = Pattern.compile("started successfully on port (\\d+)");

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Process driver;
    private String address;

    /** Skips the test if there is no browser or no driver. Everything that they write goes into {@code dir}. */
    Chromium(Path dir) throws IOException {
        Path browser = installed("chromium", "chromium-browser", "google-chrome");
        Path log = dir.resolve("chromedriver.log");
        ProcessBuilder command = new ProcessBuilder(installed("chromedriver").toString(), "--port=0");
        command.environment().put("XDG_CONFIG_HOME", dir.toString());
        command.environment().put("XDG_CACHE_HOME", dir.toString());
        driver = command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
        try {
            Matcher started =
                    await().atMost(PATIENCE).until(() -> STARTED.matcher(Files.readString(log)), Matcher::find);
            address = "http://127.0.0.1:" + started.group(1) + "/session";
            Map<String, Object> wanted = Map.of(
                    "goog:chromeOptions", Map.of("binary", browser.toString(), "args", flags(dir)),
                    "goog:loggingPrefs", Map.of("browser", "SEVERE"));
            JsonNode session = post("", Map.of("capabilities", Map.of("alwaysMatch", wanted)));
            address += "/" + session.get("sessionId").asString();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    void open(String url) {
        post("/url", Map.of("url", url));
    }

    /** Runs the body of a function in the page, and returns its result. */
    JsonNode run(String script, Object... arguments) {
        return post("/execute/sync", Map.of("script", script, "args", arguments));
    }

    /** The text of each element that a selector matches. */
    List<String> texts(String selector) {
        return run("return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)", selector)
                .valueStream()
                .map(JsonNode::asString)
                .toList();
    }

    void click(String selector) {
        post(element(selector) + "/click", Map.of());
    }

    void type(String selector, String keys) {
        post(element(selector) + "/value", Map.of("text", keys));
    }

    /** Uncaught errors and breaches of the content security policy since the last call. */
    List<String> errors() {
        return post("/se/log", Map.of("type", "browser"))
                .valueStream()
                .filter(entry -> !entry.path("source").asString("").equals("network"))
                .map(entry -> entry.get("message").asString())
                .toList();
    }

    @Override
    public void close() {
        List<ProcessHandle> started = Stream.concat(driver.descendants(), Stream.of(driver.toHandle()))
                .toList();
        try {
            if (address != null && !address.endsWith("/session")) {
                send(HttpRequest.newBuilder(URI.create(address)).DELETE());
            }
        } finally {
            started.forEach(ProcessHandle::destroyForcibly);
            driver.onExit().join();
        }
    }

    private String element(String selector) {
        JsonNode found = post("/element", Map.of("using", "css selector", "value", selector));
        return "/element/" + found.iterator().next().asString();
    }

    private JsonNode post(String path, Object body) {
        return send(HttpRequest.newBuilder(URI.create(address + path))
                .POST(HttpRequest.BodyPublishers.ofByteArray(Json.write(body))));
    }

    private JsonNode send(HttpRequest.Builder request) {
        try {
            HttpResponse<String> response =
                    http.send(request.timeout(PATIENCE).build(), HttpResponse.BodyHandlers.ofString());
            if (response.statusCode() != 200) {
                throw new IllegalStateException("chromedriver answered " + response.body());
            }
            return Json.PLAIN.readTree(response.body()).get("value");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    private static List<String> flags(Path dir) {
        List<String> flags = new ArrayList<>(List.of(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--window-size=1280,800",
                "--user-data-dir=" + dir.resolve("profile")));
        if (System.getProperty("user.name").equals("root")) {
            flags.add("--no-sandbox");
        }
        return flags;
    }

    /** Skips the test unless one of these programs is installed. */
    static Path installed(String... names) {
        return Stream.of(names)
                .flatMap(name -> Pattern.compile(File.pathSeparator)
                        .splitAsStream(System.getenv().getOrDefault("PATH", ""))
                        .map(directory -> Path.of(directory, name)))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseGet(() -> abort("This is not tested: " + names[0] + " is not on the PATH."));
    }
}
