// Prints what the JDK's own parser finds in recordings, as collapsed text with thread names and
// line numbers. Each line starts with the file and the event's name, and a tab after each.
//
// usage: java JfrStacks.java EVENT[,EVENT...] FILE...

import java.nio.file.Path;
import java.util.*;
import jdk.jfr.consumer.*;

public class JfrStacks {
    static String spell(RecordedFrame frame) {
        RecordedMethod method = frame.getMethod();
        String owner = method.getType().getName();
        boolean isJava = !owner.isEmpty() && !method.getDescriptor().equals("()L;");
        String line = frame.getLineNumber() > 0 ? ":" + frame.getLineNumber() : "";
        return (isJava ? owner + "." : "") + method.getName() + line;
    }

    static String spell(RecordedEvent event) {
        Deque<String> frames = new ArrayDeque<>();
        RecordedStackTrace stack = event.getStackTrace();
        if (stack == null || stack.getFrames().isEmpty()) {
            frames.push("[no stack]");
        } else {
            stack.getFrames().forEach(frame -> frames.push(spell(frame)));
            if (stack.isTruncated() && !frames.peek().equals("[truncated]"))
                frames.push("[truncated]");
        }
        RecordedThread thread =
            event.getThread(event.hasField("sampledThread") ? "sampledThread" : "eventThread");
        if (thread != null) {
            String name = thread.getJavaName() != null ? thread.getJavaName() : thread.getOSName();
            frames.push("[" + name + " tid=" + thread.getOSThreadId() + "]");
        }
        return String.join(";", frames);
    }

    public static void main(String[] arguments) throws Exception {
        Set<String> wanted = Set.of(arguments[0].split(","));
        Map<String, Integer> counts = new TreeMap<>();
        for (String file : Arrays.copyOfRange(arguments, 1, arguments.length)) {
            for (RecordedEvent event : RecordingFile.readAllEvents(Path.of(file))) {
                String name = event.getEventType().getName();
                if (wanted.contains(name))
                    counts.merge(file + "\t" + name + "\t" + spell(event), 1, Integer::sum);
            }
        }
        counts.forEach((stack, count) -> System.out.println(stack + " " + count));
    }
}
