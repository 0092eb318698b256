// The link to voln-vp: one message slot in shared memory, which the two sides
// take turns to fill. internal/backend/renode/link has the other end, and
// describes each operation.
namespace Antmicro.Renode.Peripherals.VolnVP
{
    using System;
    using System.Diagnostics;
    using System.IO;
    using System.Runtime.InteropServices;
    using System.Text;
    using System.Threading;

    using Antmicro.Renode.Exceptions;

    public enum Op
    {
        Return, Fail,
        // Calls to voln-vp.
        Hello, Open, Read, Write, Alarm, WasReset, Console, Log, Semihost, Abort, Ran,
        // Calls to the bridge.
        SetLine, ReadMemory, WriteMemory, CheckMemory, RequestReset,
        // Calls to the host.
        Include, Load, Restore, Enter, Store, Peek, Start, Run, Input, Locate, Reset, Save, Clear, Cover,
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Message
    {
        public Op Op;
        public int Length;
        public ulong A, B, C, D, E;
    }

    public delegate Message Handler(in Message call);

    public sealed unsafe class Link
    {
        public Link(IntPtr memoryFile, Stream bellIn, Stream bellOut)
        {
            const int readWrite = 3, shared = 1;
            var memory = mmap(IntPtr.Zero, (IntPtr)(HeaderSize + Capacity), readWrite, shared, (int)memoryFile, 0);
            if(memory == (IntPtr)(-1))
            {
                throw new RecoverableException("Cannot map the memory shared with voln-vp");
            }
            header = (Header*)memory;
            this.bellIn = bellIn;
            this.bellOut = bellOut;
        }

        // Sends a call and serves the other side's calls until its answer comes.
        public Message Call(Message call, Handler serve)
        {
            lock(this)
            {
                for(var message = Exchange(call); ; message = Exchange(Answer(message, serve)))
                {
                    switch(message.Op)
                    {
                    case Op.Return:
                        return message;
                    case Op.Fail:
                        throw new RecoverableException(Text(message));
                    }
                }
            }
        }

        // Stores the payload of the next message, and returns its length.
        public int Put(byte[] bytes)
        {
            var length = Math.Min(bytes.Length, Capacity);
            Marshal.Copy(bytes, 0, Payload, length);
            return length;
        }

        public int Put(string text) => Put(Encoding.UTF8.GetBytes(text));

        public byte[] Bytes(in Message message)
        {
            var bytes = new byte[message.Length];
            Marshal.Copy(Payload, bytes, 0, bytes.Length);
            return bytes;
        }

        public string Text(in Message message) => Encoding.UTF8.GetString(Bytes(message));

        // Whether voln-vp wants the Run in progress to end, as it is about to end us.
        public bool Interrupted => Volatile.Read(ref header->Interrupted) != 0;

        public const int HeaderSize = 64, Capacity = 1 << 20;

        private Message Answer(in Message call, Handler serve)
        {
            try
            {
                return serve(call);
            }
            catch(Exception e) when(!(e is EndOfStreamException))
            {
                e = e is System.Reflection.TargetInvocationException ? e.InnerException : e;
                if(!(e is RecoverableException))
                {
                    Console.Error.WriteLine(e);
                }
                return new Message { Op = Op.Fail, Length = Put(e.Message) };
            }
        }

        private Message Exchange(in Message message)
        {
            header->Message = message;
            Interlocked.Exchange(ref header->Turn, GoSide);
            if(Interlocked.Exchange(ref header->GoAsleep, 0) != 0)
            {
                bellOut.WriteByte(0);
                bellOut.Flush();
            }
            if(!Spin())
            {
                Sleep();
            }
            return header->Message;
        }

        // Most answers take a microsecond, far less than a sleep. Yielding lets the
        // other side run when it shares our core; when a yield feeds some other
        // process instead, sleeping is quicker, since a sleeper is woken first.
        private bool Spin()
        {
            for(var i = 0; i < 40; i++)
            {
                if(OurTurn)
                {
                    return true;
                }
                Thread.SpinWait(1);
            }
            if(sleepsOwed > 0)
            {
                sleepsOwed--;
                return false;
            }
            var start = Stopwatch.GetTimestamp();
            long waited;
            do
            {
                Thread.Yield();
                waited = (Stopwatch.GetTimestamp() - start) * 1000000 / Stopwatch.Frequency;
            }
            while(!OurTurn && waited < 50);
            sleepsOwed = waited > 1000 ? 500 : 0;
            return OurTurn;
        }

        private void Sleep()
        {
            while(true)
            {
                Interlocked.Exchange(ref header->RenodeAsleep, 1);
                if(OurTurn)
                {
                    header->RenodeAsleep = 0;
                    return;
                }
                if(bellIn.Read(rings, 0, rings.Length) == 0)
                {
                    throw new EndOfStreamException("voln-vp, which serves this board's devices, has ended");
                }
            }
        }

        [DllImport("libc")]
        private static extern IntPtr mmap(IntPtr address, IntPtr length, int protection, int flags, int file, long offset);

        private bool OurTurn => Volatile.Read(ref header->Turn) == RenodeSide;

        private IntPtr Payload => (IntPtr)header + HeaderSize;

        private int sleepsOwed;
        private readonly Header* header;
        private readonly Stream bellIn, bellOut;
        private readonly byte[] rings = new byte[64];

        private const int RenodeSide = 0, GoSide = 1;

        [StructLayout(LayoutKind.Sequential)]
        private struct Header
        {
            public int Turn, GoAsleep, RenodeAsleep, Interrupted;
            public Message Message;
        }
    }
}
